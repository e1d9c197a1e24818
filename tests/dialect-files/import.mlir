// RUN: import-dialect inputs/acme.json
// RUN: import-dialect inputs/acme.json --name acne
// RUN: import-dialect %s
