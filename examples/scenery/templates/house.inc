// A house, 12 by 8 m. p1, p2: x and z. p3: its angle. p4: the skin of its walls.
node -1 0 none model (p1) 0 (p2) (p3) buildings/house.e3d (p4) endmodel
