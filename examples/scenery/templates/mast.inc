// A mast that holds the wire above (p1, p2). At angle p3 = 0 it stands north of the track.
origin (p1) 0 (p2)
rotate 0 (p3) 0
node 800 0 none model 0 0 3 0 railway/mast.t3d none endmodel
node 800 0 none lines 90 95 100 3  0 7.5 3  0 7.5 0 endline // the stay of its arm
rotate 0 0 0
endorigin
