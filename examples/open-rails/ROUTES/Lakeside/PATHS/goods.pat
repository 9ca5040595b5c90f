SIMISA@@@@@@@@@@JINX0P0t______

TrackPDPs (
	TrackPDP ( -5600 14900 0 100 -150 1 0 )
	TrackPDP ( -5600 14900 0 100 60 2 0 )
	TrackPDP ( -5600 14901 -24.949404 100 73.66358 1 0 )
)
TrackPath (
	TrPathName ( goods )
	TrPathNodes ( 3
		TrPathNode ( 00000000 1 4294967295 0 )
		TrPathNode ( 00000000 2 4294967295 1 )
		TrPathNode ( 00000000 4294967295 4294967295 2 )
	)
)
