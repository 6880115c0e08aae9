export type * from "../../jobs/job.js";
