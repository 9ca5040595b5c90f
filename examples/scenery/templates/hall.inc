// A long building, 32 by 12 m. p1, p2: x and z. p3: its angle. p4: the material of its walls.
origin (p1) 0 (p2)
rotate 0 (p3) 0
node -1 0 none triangle_fan (p4)
  -16 0 6  0 0 1  0 0 end
  16 0 6  0 0 1  1 0 end
  16 7 6  0 0 1  1 1 end
  -16 7 6  0 0 1  0 1
endtri
node -1 0 none triangle_fan (p4)
  16 0 -6  0 0 -1  0 0 end
  -16 0 -6  0 0 -1  1 0 end
  -16 7 -6  0 0 -1  1 1 end
  16 7 -6  0 0 -1  0 1
endtri
node -1 0 none triangle_fan (p4)
  16 0 6  1 0 0  0 0 end
  16 0 -6  1 0 0  1 0 end
  16 7 -6  1 0 0  1 1 end
  16 11 0  1 0 0  0 1 end
  16 7 6  1 0 0  0 0.5
endtri
node -1 0 none triangle_fan (p4)
  -16 0 -6  -1 0 0  0 0 end
  -16 0 6  -1 0 0  1 0 end
  -16 7 6  -1 0 0  1 1 end
  -16 11 0  -1 0 0  0 1 end
  -16 7 -6  -1 0 0  0 0.5
endtri
node -1 0 none triangle_fan roof_tiles
  -16.6 6.6 6.6  0 0.83 0.55  0 0 end
  16.6 6.6 6.6  0 0.83 0.55  1 0 end
  16.6 11 0  0 0.83 0.55  1 1 end
  -16.6 11 0  0 0.83 0.55  0 1
endtri
node -1 0 none triangle_fan roof_tiles
  16.6 6.6 -6.6  0 0.83 -0.55  0 0 end
  -16.6 6.6 -6.6  0 0.83 -0.55  1 0 end
  -16.6 11 0  0 0.83 -0.55  1 1 end
  16.6 11 0  0 0.83 -0.55  0 1
endtri
rotate 0 0 0
endorigin
