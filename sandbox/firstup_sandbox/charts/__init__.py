"""The Helm repository that every chart address leads to, and the charts in it."""
