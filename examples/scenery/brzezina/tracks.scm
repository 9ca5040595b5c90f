// The railway. +X is west and +Z is north.
// A path is: start, roll, two control vectors, end, roll, radius. Zero vectors make it straight.

// Track 1, the main line through the station, between switches 1 (west) and 2 (east).
node -1 0 sw1 track switch 33.2 1.435 0.15 10 20 0 flat vis rail 4 rail 0.2 0.5 1.1
  230 0.2 0 0  0 0 0  0 0 0  196.803 0.2 0 0  0
  230 0.2 0 0  -11.069 0 0  11.001 0 1.222  196.871 0.2 -1.835 0  300
  velocity -40 trackbed ballast endtrack
node -1 0 sw2 track switch 33.2 1.435 0.15 10 20 0 flat vis rail 4 rail 0.2 0.5 1.1
  -230 0.2 0 0  0 0 0  0 0 0  -196.803 0.2 0 0  0
  -230 0.2 0 0  11.069 0 0  -11.001 0 1.222  -196.871 0.2 -1.835 0  300
  velocity -40 trackbed ballast endtrack
node -1 0 track1_east track normal 96.8 1.435 0.15 25 20 0 flat vis rail 4 ballast 0.2 0.5 1.1
  -196.803 0.2 0 0  0 0 0  0 0 0  -100 0.2 0 0  0
  isolated platform1 endtrack
node -1 0 track1 track normal 200 1.435 0.15 25 20 0 flat vis rail 4 ballast 0.2 0.5 1.1
  -100 0.2 0 0  0 0 0  0 0 0  100 0.2 0 0  0
  isolated platform1 event2 train_leaves endtrack
node -1 0 track1_west track normal 96.8 1.435 0.15 25 20 0 flat vis rail 4 ballast 0.2 0.5 1.1
  100 0.2 0 0  0 0 0  0 0 0  196.803 0.2 0 0  0
  isolated platform1 endtrack

// Track 2, the loop. Switch 3 leads off it to the siding.
node -1 0 loop_east_lead track normal 48.3 1.435 0.15 25 20 0 flat vis rail 4 ballast 0.2 0.5 1.1
  -196.871 0.2 -1.835 0  0 0 0  0 0 0  -148.898 0.2 -7.165 0  0
  velocity 40 endtrack
node -1 0 loop_east_curve track normal 33.2 1.435 0.15 25 20 0 flat vis rail 4 ballast 0.2 0.5 1.1
  -148.898 0.2 -7.165 0  11.001 0 -1.222  -11.069 0 0  -115.769 0.2 -9 0  300
  velocity 40 endtrack
node -1 0 loop_east track normal 10 1.435 0.15 25 20 0 flat vis rail 4 ballast 0.2 0.5 1.1
  -115.769 0.2 -9 0  0 0 0  0 0 0  -105.769 0.2 -9 0  0
  endtrack
node -1 0 sw3 track switch 33.2 1.435 0.15 10 20 0 flat vis rail 4 rail 0.2 0.5 1.1
  -105.769 0.2 -9 0  0 0 0  0 0 0  -72.572 0.2 -9 0  0
  -105.769 0.2 -9 0  11.069 0 0  -11.001 0 1.222  -72.639 0.2 -10.835 0  300
  velocity -40 trackbed ballast endtrack
node -1 0 track2 track normal 188.3 1.435 0.15 25 20 0 flat vis rail 4 ballast 0.2 0.5 1.1
  -72.572 0.2 -9 0  0 0 0  0 0 0  115.769 0.2 -9 0  0
  velocity 40 isolated platform2 endtrack
node -1 0 loop_west_curve track normal 33.2 1.435 0.15 25 20 0 flat vis rail 4 ballast 0.2 0.5 1.1
  115.769 0.2 -9 0  11.069 0 0  -11.001 0 -1.222  148.898 0.2 -7.165 0  300
  velocity 40 endtrack
node -1 0 loop_west_lead track normal 48.3 1.435 0.15 25 20 0 flat vis rail 4 ballast 0.2 0.5 1.1
  148.898 0.2 -7.165 0  0 0 0  0 0 0  196.871 0.2 -1.835 0  0
  velocity 40 endtrack

// Track 3, the goods siding, which ends at a buffer stop.
node -1 0 siding_lead track normal 48.3 1.435 0.15 25 20 0 flat vis rail 4 ballast 0.2 0.5 1.1
  -72.639 0.2 -10.835 0  0 0 0  0 0 0  -24.667 0.2 -16.165 0  0
  velocity 25 endtrack
node -1 0 siding_curve track normal 33.2 1.435 0.15 25 20 0 flat vis rail 4 ballast 0.2 0.5 1.1
  -24.667 0.2 -16.165 0  11.001 0 -1.222  -11.069 0 0  8.462 0.2 -18 0  300
  velocity 25 endtrack
node -1 0 siding track normal 130 1.435 0.15 25 20 0 flat vis rail 4 ballast 0.2 0.5 1.1
  8.462 0.2 -18 0  0 0 0  0 0 0  138.462 0.2 -18 0  0
  velocity 25 endtrack

// The open line to the west.
node -1 0 west1 track normal 120 1.435 0.15 25 20 0 flat vis rail 4 ballast 0.2 0.5 1.1
  230 0.2 0 0  0 0 0  0 0 0  350 0.2 0 0  0
  velocity 100 endtrack
node -1 0 west2 track normal 150 1.435 0.15 25 20 0 flat vis rail 4 ballast 0.2 0.5 1.1
  350 0.2 0 0  50.065 0 0  -48.509 0 -12.386  498.442 0.2 18.653 0  600
  velocity 100 endtrack
node -1 0 west3 track normal 150 1.435 0.15 25 20 0 flat vis rail 4 ballast 0.2 0.5 1.1
  498.442 0.2 18.653 0  48.509 0 12.386  -43.936 0 -24.003  637.655 0.2 73.45 0  600
  velocity 100 endtrack
node -1 0 west4 track normal 120 1.435 0.15 25 20 0 flat vis rail 4 ballast 0.2 0.5 1.1
  637.655 0.2 73.45 0  0 0 0  0 0 0  742.965 0.2 130.982 0  0
  velocity 100 endtrack
node -1 0 west5 track normal 150 1.435 0.15 25 20 0 flat vis rail 4 ballast 0.2 0.5 1.1
  742.965 0.2 130.982 0  43.936 0 24.003  -48.509 0 -12.386  882.178 0.2 185.779 0  600
  velocity 100 endtrack

// The open line to the east.
node -1 0 east1 track normal 120 1.435 0.15 25 20 0 flat vis rail 4 ballast 0.2 0.5 1.1
  -230 0.2 0 0  0 0 0  0 0 0  -350 0.2 0 0  0
  velocity 100 endtrack
node -1 0 east2 track normal 150 1.435 0.15 25 20 0 flat vis rail 4 ballast 0.2 0.5 1.1
  -350 0.2 0 0  -50.065 0 0  48.509 0 12.386  -498.442 0.2 -18.653 0  600
  velocity 100 endtrack
node -1 0 east3 track normal 150 1.435 0.15 25 20 0 flat vis rail 4 ballast 0.2 0.5 1.1
  -498.442 0.2 -18.653 0  -48.509 0 -12.386  43.936 0 24.003  -637.655 0.2 -73.45 0  600
  velocity 100 endtrack
node -1 0 east4 track normal 120 1.435 0.15 25 20 0 flat vis rail 4 ballast 0.2 0.5 1.1
  -637.655 0.2 -73.45 0  0 0 0  0 0 0  -742.965 0.2 -130.982 0  0
  velocity 100 endtrack
node -1 0 east5 track normal 150 1.435 0.15 25 20 0 flat vis rail 4 ballast 0.2 0.5 1.1
  -742.965 0.2 -130.982 0  -43.936 0 -24.003  48.509 0 12.386  -882.178 0.2 -185.779 0  600
  velocity 100 endtrack
