"""The leaderboard, the plots and MLflow."""
