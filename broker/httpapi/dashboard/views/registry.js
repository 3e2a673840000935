// Paths of the schema registry. The page has its own way in, which uses up none of the user's faults.

import { api, segment } from "../core/http.js";

export const SUBJECTS = api("registry/subjects");

/**
 * @param {string} route such as "subjects" or "config"
 * @param {string} subject
 * @param {string} rest what follows the subject
 * @param {Query} [query]
 */
export const subjectPath = (route, subject, rest = "", query = undefined) =>
  api(`registry/${route}/${segment(subject)}${rest}`, query);
