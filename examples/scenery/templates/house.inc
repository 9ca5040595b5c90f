// A house, 12 by 8 m. p1, p2: x and z. p3: its angle. p4: the material of its walls.
origin (p1) 0 (p2)
rotate 0 (p3) 0
node -1 0 none triangle_fan (p4)
  -6 0 4  0 0 1  0 0 end
  6 0 4  0 0 1  1 0 end
  6 4 4  0 0 1  1 1 end
  -6 4 4  0 0 1  0 1
endtri
node -1 0 none triangle_fan (p4)
  6 0 -4  0 0 -1  0 0 end
  -6 0 -4  0 0 -1  1 0 end
  -6 4 -4  0 0 -1  1 1 end
  6 4 -4  0 0 -1  0 1
endtri
node -1 0 none triangle_fan (p4)
  6 0 4  1 0 0  0 0 end
  6 0 -4  1 0 0  1 0 end
  6 4 -4  1 0 0  1 1 end
  6 7.5 0  1 0 0  0 1 end
  6 4 4  1 0 0  0 0.5
endtri
node -1 0 none triangle_fan (p4)
  -6 0 -4  -1 0 0  0 0 end
  -6 0 4  -1 0 0  1 0 end
  -6 4 4  -1 0 0  1 1 end
  -6 7.5 0  -1 0 0  0 1 end
  -6 4 -4  -1 0 0  0 0.5
endtri
node -1 0 none triangle_fan roof_tiles
  -6.6 3.475 4.6  0 0.75 0.66  0 0 end
  6.6 3.475 4.6  0 0.75 0.66  1 0 end
  6.6 7.5 0  0 0.75 0.66  1 1 end
  -6.6 7.5 0  0 0.75 0.66  0 1
endtri
node -1 0 none triangle_fan roof_tiles
  6.6 3.475 -4.6  0 0.75 -0.66  0 0 end
  -6.6 3.475 -4.6  0 0.75 -0.66  1 0 end
  -6.6 7.5 0  0 0.75 -0.66  1 1 end
  6.6 7.5 0  0 0.75 -0.66  0 1
endtri
rotate 0 0 0
endorigin
