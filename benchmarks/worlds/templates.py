"""The parameterised includes of the generated sceneries."""

TREE = """\
// drzewo: (p1) gatunek, (p2)-(p4) położenie, (p5) kąt
origin (p2) (p3) (p4)
rotate 0 (p5) 0
node 600 0 none model 0 0 0 0 flora/(p1).t3d none endmodel
rotate 0 0 0
endorigin
"""
GRASS = """\
// kępa trawy: (p1) tekstura, (p2)-(p4) położenie, (p5) kąt, (p6) wysokość
origin (p2) (p3) (p4)
rotate 0 (p5) 0
node 150 0 none triangles material ambient: 100 100 100 diffuse: 255 255 255 specular: 0 0 0 \
endmaterial (p1)
-1 0 0 0 0 1 0 0 end
2 0 0 0 0 1 1 0 end
2 (p6) 0 0 0 1 1 1 end
-1 0 0 0 0 1 0 0 end
2 (p6) 0 0 0 1 1 1 end
-1 (p6) 0 0 0 1 0 1
endtri
rotate 0 0 0
endorigin
"""
SIGNAL = """\
// semafor: (p1) nazwa, (p2)-(p4) położenie, (p5) kąt
origin (p2) (p3) (p4)
rotate 0 (p5) 0
node 1000 0 (p1) model 0 0 0 0 sem/head3.t3d none lights 0 1 0 endmodel
node -1 0 (p1)_sem_mem memcell 0 0 0 SetVelocity 0 0 none endmemcell
event (p1)_sem_info getvalues 1.0 (p1)_sem_mem endevent
"""
ASPECT = """\
event (p1)_s{n} multiple 0 none (p1)_light{n} (p1)_speed{n} endevent
event (p1)_light{n} lights 0.0 (p1) {a} {b} 0 endevent
event (p1)_speed{n} updatevalues 0.0 (p1)_sem_mem SetVelocity {speed} {speed} endevent
"""
ASPECT_SPEEDS = (0, -1, 100, 60, 40)
