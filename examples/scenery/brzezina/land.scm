// What lies on the valley floor.

// Fields.
include templates/patch.inc wheat -260 -230 -170 -40 end
include templates/patch.inc ploughed_soil -165 -230 -100 -45 end
include templates/patch.inc meadow -95 -230 -30 -45 end
include templates/patch.inc wheat -400 -330 -290 -90 end
include templates/patch.inc meadow -260 85 -160 190 end
include templates/patch.inc wheat -155 95 -40 190 end

// The pond and its shore.
origin 95 0 -115
node -1 0 none triangle_fan sand
  0 0.06 0  0 1 0  0 0 end
  84.9 0.06 0  0 1 0  8.5 0 end
  76.8 0.06 -10.7  0 1 0  7.7 -1.1 end
  65.8 0.06 -19.4  0 1 0  6.6 -1.9 end
  54.2 0.06 -26.5  0 1 0  5.4 -2.6 end
  42.5 0.06 -32.7  0 1 0  4.2 -3.3 end
  30 0.06 -38.3  0 1 0  3 -3.8 end
  15.9 0.06 -42.8  0 1 0  1.6 -4.3 end
  0 0.06 -45.3  0 1 0  0 -4.5 end
  -16.9 0.06 -45.3  0 1 0  -1.7 -4.5 end
  -33.5 0.06 -42.4  0 1 0  -3.3 -4.2 end
  -48.6 0.06 -37.2  0 1 0  -4.9 -3.7 end
  -61.9 0.06 -30.1  0 1 0  -6.2 -3 end
  -72.9 0.06 -21.4  0 1 0  -7.3 -2.1 end
  -81.1 0.06 -11.3  0 1 0  -8.1 -1.1 end
  -84.9 0.06 0  0 1 0  -8.5 0 end
  -82.9 0.06 11.5  0 1 0  -8.3 1.2 end
  -74.7 0.06 21.9  0 1 0  -7.5 2.2 end
  -61.3 0.06 29.8  0 1 0  -6.1 3 end
  -45.2 0.06 34.7  0 1 0  -4.5 3.5 end
  -29.1 0.06 37.1  0 1 0  -2.9 3.7 end
  -14.2 0.06 38.3  0 1 0  -1.4 3.8 end
  0 0.06 39.5  0 1 0  0 3.9 end
  15.2 0.06 40.8  0 1 0  1.5 4.1 end
  32.5 0.06 41.3  0 1 0  3.3 4.1 end
  51.4 0.06 39.2  0 1 0  5.1 3.9 end
  69 0.06 33.4  0 1 0  6.9 3.3 end
  81.8 0.06 23.9  0 1 0  8.2 2.4 end
  87.2 0.06 12.1  0 1 0  8.7 1.2 end
  84.9 0.06 0  0 1 0  8.5 0
endtri
node -1 0 none triangle_fan water
  0 0.15 0  0 1 0  0 0 end
  79.9 0.15 0  0 1 0  8 0 end
  71.9 0.15 -9.6  0 1 0  7.2 -1 end
  61.3 0.15 -17.2  0 1 0  6.1 -1.7 end
  50.3 0.15 -23.4  0 1 0  5 -2.3 end
  39.4 0.15 -28.8  0 1 0  3.9 -2.9 end
  27.9 0.15 -33.8  0 1 0  2.8 -3.4 end
  14.8 0.15 -37.9  0 1 0  1.5 -3.8 end
  0 0.15 -40.3  0 1 0  0 -4 end
  -15.8 0.15 -40.4  0 1 0  -1.6 -4 end
  -31.3 0.15 -37.9  0 1 0  -3.1 -3.8 end
  -45.5 0.15 -33.3  0 1 0  -4.6 -3.3 end
  -58 0.15 -27  0 1 0  -5.8 -2.7 end
  -68.4 0.15 -19.2  0 1 0  -6.8 -1.9 end
  -76.2 0.15 -10.1  0 1 0  -7.6 -1 end
  -79.9 0.15 0  0 1 0  -8 0 end
  -78 0.15 10.4  0 1 0  -7.8 1 end
  -70.2 0.15 19.7  0 1 0  -7 2 end
  -57.4 0.15 26.7  0 1 0  -5.7 2.7 end
  -42.1 0.15 30.8  0 1 0  -4.2 3.1 end
  -26.9 0.15 32.6  0 1 0  -2.7 3.3 end
  -13.1 0.15 33.4  0 1 0  -1.3 3.3 end
  0 0.15 34.5  0 1 0  0 3.4 end
  14.1 0.15 35.9  0 1 0  1.4 3.6 end
  30.3 0.15 36.7  0 1 0  3 3.7 end
  48.2 0.15 35.3  0 1 0  4.8 3.5 end
  65.1 0.15 30.3  0 1 0  6.5 3 end
  77.3 0.15 21.7  0 1 0  7.7 2.2 end
  82.3 0.15 11  0 1 0  8.2 1.1 end
  79.9 0.15 0  0 1 0  8 0
endtri
endorigin

// The road is a track too, so that cars can drive on it.
node -1 0 road_south track road 250 6 0.85 0 0 0 flat vis asphalt 6 gravel 0.1 0.5 0.5
  -275 0.15 -500 0  0 0 0  0 0 0  -275 0.15 -250 0  0
  velocity 50 endtrack
node -1 0 road_fields track road 230 6 0.85 0 0 0 flat vis asphalt 6 gravel 0.1 0.5 0.5
  -275 0.15 -250 0  0 0 0  0 0 0  -275 0.15 -20 0  0
  velocity 50 endtrack
node -1 0 level_crossing track road 30 6 0.85 0 0 0 flat vis asphalt 6 gravel 0.1 0.5 0.5
  -275 0.15 -20 0  0 0 0  0 0 0  -275 0.15 10 0  0
  velocity 50 endtrack
node -1 0 road_bend track road 70.7 6 0.85 0 0 0 flat vis asphalt 6 gravel 0.1 0.5 0.5
  -275 0.15 10 0  0 0 24.853  -24.853 0 0  -230 0.15 55 0  45
  velocity 50 endtrack
node -1 0 station_road track road 300 6 0.85 0 0 0 flat vis asphalt 6 gravel 0.1 0.5 0.5
  -230 0.15 55 0  0 0 0  0 0 0  70 0.15 55 0  0
  velocity 50 endtrack
node -1 0 village_bend track road 94.2 6 0.85 0 0 0 flat vis asphalt 6 gravel 0.1 0.5 0.5
  70 0.15 55 0  32.154 0 0  -16.077 0 -27.846  147.942 0.15 100 0  90
  velocity 50 endtrack
node -1 0 village_road track road 160 6 0.85 0 0 0 flat vis asphalt 6 gravel 0.1 0.5 0.5
  147.942 0.15 100 0  0 0 0  0 0 0  227.942 0.15 238.564 0  0
  velocity 50 endtrack
node -1 0 road_west_bend track road 104.7 6 0.85 0 0 0 flat vis asphalt 6 gravel 0.1 0.5 0.5
  227.942 0.15 238.564 0  17.554 0 30.404  0 0 -35.107  254.737 0.15 338.564 0  200
  velocity 50 endtrack
node -1 0 road_north track road 161.4 6 0.85 0 0 0 flat vis asphalt 6 gravel 0.1 0.5 0.5
  254.737 0.15 338.564 0  0 0 0  0 0 0  254.737 0.15 500 0  0
  velocity 50 endtrack
