"""The leaderboard, the report's page, the gallery and MLflow."""
