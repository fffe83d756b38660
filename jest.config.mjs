const project = (displayName, folders) => ({
  displayName,
  testMatch: folders.map((folder) => `<rootDir>/test/${folder}/**/*.test.ts`),
  transform: { "\\.ts$": "@swc/jest" },
  modulePathIgnorePatterns: ["<rootDir>/.bulkhead/"],
});

export default {
  testSequencer: "./test/support/quick-first.mjs",
  testTimeout: 15 * 60_000,
  projects: [
    project("unit", ["unit", "policy"]),
    project("cluster", ["cluster"]),
    { ...project("journeys", ["journeys"]), testEnvironment: "<rootDir>/test/support/journey-environment.mjs" },
  ],
};
