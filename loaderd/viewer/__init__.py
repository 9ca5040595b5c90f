"""The live preview: a page that is a client of the daemon, and the server that joins the two."""
