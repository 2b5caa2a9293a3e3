/** With U+FFFD for each half of a surrogate pair, which no URL can hold and MySQL refuses in JSON. */
export const wellFormed = (text: string): string => text.replace(/\p{Surrogate}/gu, '\uFFFD');
