# Verification runs tests in bubblewrap.
debian bubblewrap
