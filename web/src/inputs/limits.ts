/** How much a page reads. `docs/form.md` states these. */

export const MOST_FILE_BYTES = 30_000_000;
/** What the parts of a workbook that are read may expand to. */
export const MOST_EXPANDED_BYTES = 200_000_000;
/** In a file, with the columns that the study does not use. */
export const MOST_CELLS = 5_000_000;
/** Of a number or a date. */
export const MOST_CHARACTERS = 1000;

export const LESS_DATA =
  "Leave out the columns and sheets that the study does not use, or submit with “cotally submit”.";
