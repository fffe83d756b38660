import pLimit from "p-limit";
import type { Reviewer } from "../blast-radius/analyse";
import { type Api, ApiError } from "./api";

const AT_ONCE = 8;

export const reviewerThrough =
  (api: Api): Reviewer =>
  async (reviews) => {
    const limit = pLimit(AT_ONCE);
    const ask = async (spec: object): Promise<boolean> => {
      const { status } = await api.review<{ status?: { allowed?: boolean } }>("SubjectAccessReview", spec);
      if (typeof status?.allowed !== "boolean") throw new ApiError(0, "a review had no answer");
      return status.allowed;
    };
    return Promise.all(reviews.map((review) => limit(ask, review))).finally(limit.clearQueue);
  };

export const REVIEWING = "create subjectaccessreviews";
