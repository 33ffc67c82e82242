import type { Picture } from "../decoders/picture.ts";
import type { Details, Job } from "../job.ts";

/** What a result says about its source. */
export const detailsOf = async (picture: Picture, _job: Job): Promise<Details | undefined> =>
  picture.details;
