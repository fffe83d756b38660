runtime: nodejs
version: 1.0.0
