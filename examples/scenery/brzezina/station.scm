// The station and the village.

include templates/patch.inc paving -40 6 40 51 end
include templates/patch.inc gravel -10 -40 110 -21 end
node -1 0 none model 0 0 20 0 buildings/station.e3d plaster endmodel
node -1 0 none model 55 0 -29 0 buildings/shed.e3d brick endmodel
include templates/house.inc 270 25 0 brick end // the substation
node -1 0 siding_buffer model 138.5 0.2 -18 90 railway/buffer_stop.t3d none endmodel
node 600 0 none model -275 0 0 0 railway/crossing.t3d none endmodel

// A random set is drawn anew on each load, and --seed repeats a draw.
node 150 0 announcer sound 0 4 12 [ station/rising.wav station/falling.wav ] endsound

// The platform, between tracks 1 and 2.
origin 0 0 -4.5
node -1 0 none triangle_fan platform
  -90 0.9 2.8  0 1 0  0 0 end
  90 0.9 2.8  0 1 0  32 0 end
  90 0.9 -2.8  0 1 0  32 1 end
  -90 0.9 -2.8  0 1 0  0 1
endtri
node -1 0 none triangle_fan concrete
  -90 0 2.8  0 0 1  0 0 end
  90 0 2.8  0 0 1  90 0 end
  90 0.9 2.8  0 0 1  90 1 end
  -90 0.9 2.8  0 0 1  0 1
endtri
node -1 0 none triangle_fan concrete
  90 0 -2.8  0 0 -1  0 0 end
  -90 0 -2.8  0 0 -1  90 0 end
  -90 0.9 -2.8  0 0 -1  90 1 end
  90 0.9 -2.8  0 0 -1  0 1
endtri
node -1 0 none triangle_fan concrete
  90 0 2.8  1 0 0  0 0 end
  90 0 -2.8  1 0 0  1 0 end
  90 0.9 -2.8  1 0 0  1 1 end
  90 0.9 2.8  1 0 0  0 1
endtri
node -1 0 none triangle_fan concrete
  -90 0 -2.8  -1 0 0  0 0 end
  -90 0 2.8  -1 0 0  1 0 end
  -90 0.9 2.8  -1 0 0  1 1 end
  -90 0.9 -2.8  -1 0 0  0 1
endtri
node 500 0 none model -75 0.9 0 0 station/lamp.t3d none lights 3 endmodel
node 500 0 none model -45 0.9 0 0 station/lamp.t3d none lights 3 endmodel
node 500 0 none model -15 0.9 0 0 station/lamp.t3d none lights 3 endmodel
node 500 0 none model 15 0.9 0 0 station/lamp.t3d none lights 3 endmodel
node 500 0 none model 45 0.9 0 0 station/lamp.t3d none lights 3 endmodel
node 500 0 none model 75 0.9 0 0 station/lamp.t3d none lights 3 endmodel
endorigin

// The village.
include templates/house.inc -190 72 0 plaster end
include templates/house.inc -160 73 90 brick end
include templates/house.inc -128 72 0 plaster end
include templates/house.inc -92 74 0 wood end
include templates/house.inc -60 72 90 wood end
include templates/house.inc -20 73 0 plaster end
include templates/house.inc 15 74 0 plaster end
include templates/house.inc 50 76 350 plaster end
include templates/house.inc -150 38 0 plaster end
include templates/house.inc -112 37 90 wood end
include templates/house.inc 125 62 310 brick end
include templates/house.inc 150 92 300 plaster end
include templates/house.inc 112 125 300 plaster end
include templates/house.inc 178 138 30 brick end
include templates/house.inc 138 172 300 brick end
include templates/house.inc 203 185 300 plaster end
