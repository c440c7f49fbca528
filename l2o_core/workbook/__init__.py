"""The machinery that every notebook shares. It knows no method."""
