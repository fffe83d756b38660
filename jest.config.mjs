const project = (displayName, folders) => ({
  displayName,
  testMatch: folders.map((folder) => `<rootDir>/test/${folder}/**/*.test.ts`),
  // These are ES modules, which Jest cannot require as Node does.
  transform: { "\\.ts$": "@swc/jest", "/(unbash|age-encryption|@noble|@scure)/.*\\.js$": "@swc/jest" },
  transformIgnorePatterns: ["/node_modules/(?!(unbash|age-encryption|@noble|@scure)/)"],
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
