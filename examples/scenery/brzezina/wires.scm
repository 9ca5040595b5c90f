// The overhead line, at 3 kV, and the substation that feeds it.

node -1 0 substation tractionpowersource 270 0 25 3300 0 0.2 2500 1 3 60 recuperation end

// The line to the east.
include templates/span.inc -230 0 -283 0 end
include templates/span.inc -283 0 -322 0 end
include templates/span.inc -322 0 -368 -0.27 end
include templates/span.inc -368 -0.27 -413.88 -3.41 end
include templates/span.inc -413.88 -3.41 -459.38 -10.06 end
include templates/span.inc -459.38 -10.06 -504.25 -20.17 end
include templates/span.inc -504.25 -20.17 -548.21 -33.68 end
include templates/span.inc -548.21 -33.68 -591 -50.53 end
include templates/span.inc -591 -50.53 -632.38 -70.6 end
include templates/span.inc -632.38 -70.6 -672.76 -92.63 end
include templates/span.inc -672.76 -92.63 -713.13 -114.68 end
include templates/span.inc -713.13 -114.68 -753.55 -136.63 end
include templates/span.inc -753.55 -136.63 -795.13 -156.29 end
include templates/span.inc -795.13 -156.29 -838.09 -172.7 end
include templates/span.inc -838.09 -172.7 -882.18 -185.78 end
include templates/mast.inc -283 0 0 end
include templates/mast.inc -322 0 0 end
include templates/mast.inc -368 -0.27 358 end
include templates/mast.inc -413.88 -3.41 354 end
include templates/mast.inc -459.38 -10.06 349 end
include templates/mast.inc -504.25 -20.17 345 end
include templates/mast.inc -548.21 -33.68 341 end
include templates/mast.inc -591 -50.53 336 end
include templates/mast.inc -632.38 -70.6 332 end
include templates/mast.inc -672.76 -92.63 331 end
include templates/mast.inc -713.13 -114.68 331 end
include templates/mast.inc -753.55 -136.63 332 end
include templates/mast.inc -795.13 -156.29 337 end
include templates/mast.inc -838.09 -172.7 341 end
include templates/mast.inc -882.18 -185.78 346 end

// Track 1.
include templates/span.inc -230 0 -184 0 end
include templates/span.inc -184 0 -138 0 end
include templates/span.inc -138 0 -92 0 end
include templates/span.inc -92 0 -46 0 end
include templates/span.inc -46 0 0 0 end
include templates/span.inc 0 0 46 0 end
include templates/span.inc 46 0 92 0 end
include templates/span.inc 92 0 138 0 end
include templates/span.inc 138 0 184 0 end
include templates/span.inc 184 0 230 0 end
include templates/mast.inc -230 0 0 end
include templates/mast.inc -184 0 0 end
include templates/mast.inc -138 0 0 end
include templates/mast.inc -92 0 0 end
include templates/mast.inc -46 0 0 end
include templates/mast.inc 0 0 0 end
include templates/mast.inc 46 0 0 end
include templates/mast.inc 92 0 0 end
include templates/mast.inc 138 0 0 end
include templates/mast.inc 184 0 0 end
include templates/mast.inc 230 0 0 end

// Track 2.
include templates/span.inc -230 -0.2 -184.06 -3.26 end
include templates/span.inc -184.06 -3.26 -138.24 -8.16 end
include templates/span.inc -138.24 -8.16 -92.17 -9 end
include templates/span.inc -92.17 -9 -46.09 -9 end
include templates/span.inc -46.09 -9 0 -9 end
include templates/span.inc 0 -9 46.09 -9 end
include templates/span.inc 46.09 -9 92.17 -9 end
include templates/span.inc 92.17 -9 138.24 -8.16 end
include templates/span.inc 138.24 -8.16 184.06 -3.26 end
include templates/span.inc 184.06 -3.26 230 -0.2 end
include templates/mast.inc -184.06 -3.26 186 end
include templates/mast.inc -138.24 -8.16 184 end
include templates/mast.inc -46.09 -9 180 end
include templates/mast.inc 0 -9 180 end
include templates/mast.inc 46.09 -9 180 end
include templates/mast.inc 92.17 -9 180 end
include templates/mast.inc 138.24 -8.16 176 end
include templates/mast.inc 184.06 -3.26 174 end

// The line to the west.
include templates/span.inc 230 0 276 0 end
include templates/span.inc 276 0 322 0 end
include templates/span.inc 322 0 368 0.27 end
include templates/span.inc 368 0.27 413.88 3.41 end
include templates/span.inc 413.88 3.41 459.38 10.06 end
include templates/span.inc 459.38 10.06 504.25 20.17 end
include templates/span.inc 504.25 20.17 548.21 33.68 end
include templates/span.inc 548.21 33.68 591 50.53 end
include templates/span.inc 591 50.53 632.38 70.6 end
include templates/span.inc 632.38 70.6 672.76 92.63 end
include templates/span.inc 672.76 92.63 713.13 114.68 end
include templates/span.inc 713.13 114.68 753.55 136.63 end
include templates/span.inc 753.55 136.63 795.13 156.29 end
include templates/span.inc 795.13 156.29 838.09 172.7 end
include templates/span.inc 838.09 172.7 882.18 185.78 end
include templates/mast.inc 276 0 0 end
include templates/mast.inc 322 0 0 end
include templates/mast.inc 368 0.27 358 end
include templates/mast.inc 413.88 3.41 354 end
include templates/mast.inc 459.38 10.06 349 end
include templates/mast.inc 504.25 20.17 345 end
include templates/mast.inc 548.21 33.68 341 end
include templates/mast.inc 591 50.53 336 end
include templates/mast.inc 632.38 70.6 332 end
include templates/mast.inc 672.76 92.63 331 end
include templates/mast.inc 713.13 114.68 331 end
include templates/mast.inc 753.55 136.63 332 end
include templates/mast.inc 795.13 156.29 337 end
include templates/mast.inc 838.09 172.7 341 end
include templates/mast.inc 882.18 185.78 346 end
