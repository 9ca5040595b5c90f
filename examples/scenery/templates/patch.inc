// A flat rectangle of material p1, from (p2, p3) to (p4, p5) on the ground plane.
node -1 0 none triangle_fan (p1)
  (p2) 0.08 (p3)  0 1 0  0 0 end
  (p2) 0.08 (p5)  0 1 0  0 8 end
  (p4) 0.08 (p5)  0 1 0  8 8 end
  (p4) 0.08 (p3)  0 1 0  8 0
endtri
