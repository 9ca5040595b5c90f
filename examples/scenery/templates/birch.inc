// A birch at p1, p2, p3, turned by p4 and scaled by p5.
node 2000 0 none model (p1) (p2) (p3) (p4) trees/birch.t3d none scale (p5) (p5) (p5) endmodel
