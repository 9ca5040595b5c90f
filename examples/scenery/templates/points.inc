// The motor of switch p1, at x = p2 and z = p3. The event (p1)+ sets it straight, and (p1)- diverging.
node 300 0 none model (p2) 0 (p3) 0 railway/point_motor.t3d none endmodel
event (p1)+ switch 0 (p1) 0 endevent
event (p1)- switch 0 (p1) 1 endevent
