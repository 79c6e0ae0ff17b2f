"""The varied style: every condition of a room, a medium and a camera is drawn anew for each clip."""
