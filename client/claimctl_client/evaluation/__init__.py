"""The main job: a plan and a backend in, a run folder and its figures out."""
