export { loadCases } from "./cases.js";
export { plan } from "./plan.js";
export { coverageReport, untestedRules } from "./reports/coverage.js";
export { htmlReport, junitReport } from "./reports/markup.js";
export { progress, textReport } from "./reports/text.js";
export { summary, type Counts, type Report } from "./results.js";
export { quickConformance, runSuite } from "./run.js";
