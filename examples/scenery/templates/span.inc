// One span of overhead line, from (p1, p2) to (p3, p4) on the ground plane.
node -1 0 none traction substation 3000 2000 0.075 cu 10 0
  (p1) 5.9 (p2)  (p3) 5.9 (p4)  // contact wire
  (p1) 7.5 (p2)  (p3) 7.5 (p4)  // carrier
  0.5 6 2 0 vis
endtraction
