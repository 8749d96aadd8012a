module: "sluice.dev/sluice"
language: version: "v0.16.0"
