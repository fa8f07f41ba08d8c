"""The one API that every interface calls."""
