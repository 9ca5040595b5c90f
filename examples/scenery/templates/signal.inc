// A light signal. p1: its name. p2, p3: x and z. p4: its angle.
// It defines a model, a memory cell that drivers read, and the events (p1)_stop, _slow and _clear.
origin (p2) 0 (p3)
node -1 0 (p1) model 0 0 0 (p4) railway/signal.t3d none lights 0 1 0 endmodel // green, red, amber
node -1 0 (p1)_mem memcell 0 0 0 SetVelocity 0 0 none endmemcell
endorigin

event (p1)_stop multiple 0 none (p1)_stop_lights (p1)_stop_speed endevent
event (p1)_stop_lights lights 0 (p1) 0 1 0 endevent
event (p1)_stop_speed updatevalues 0 (p1)_mem SetVelocity 0 0 endevent

event (p1)_slow multiple 0 none (p1)_slow_lights (p1)_slow_speed endevent
event (p1)_slow_lights lights 0 (p1) 1 0 1 endevent
event (p1)_slow_speed updatevalues 0 (p1)_mem SetVelocity 40 -1 endevent

event (p1)_clear multiple 0 none (p1)_clear_lights (p1)_clear_speed endevent
event (p1)_clear_lights lights 0 (p1) 1 0 0 endevent
event (p1)_clear_speed updatevalues 0 (p1)_mem SetVelocity -1 -1 endevent
