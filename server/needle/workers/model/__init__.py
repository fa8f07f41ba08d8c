"""The worker that asks a configured model, through one small agent loop."""
