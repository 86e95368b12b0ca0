export const PIN_TYPES = ["chart", "module", "ami", "provider", "flux", "git", "image", "addon", "kubernetes"] as const;

/** Most images are a chart's own business, and a repository may name hundreds. */
export const DEFAULT_PIN_TYPES = PIN_TYPES.filter((type) => type !== "image");
