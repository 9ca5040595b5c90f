// A tree at p1, p2, p3, turned by p4 and scaled by p5. Its kind is drawn anew on each load, and
// --seed repeats a draw. An entry that is listed twice is twice as likely.
// loaderd reads a random set as an include's path; today's game does not, hence the warning.
include [ templates/birch.inc templates/birch.inc templates/pine.inc templates/oak.inc ]
  (p1) (p2) (p3) (p4) (p5) end
