"""Open Rails and Microsoft Train Simulator: routes, services and activities."""
