import { EVERY_TAINT, tolerating, type Derivation } from "./derivation";

export const nodeFeatureDiscovery: Derivation = {
  values({ controllers }) {
    const controller = tolerating(controllers.tolerations);
    return { ...(controller.tolerations && { master: controller, gc: controller }), worker: tolerating(EVERY_TAINT) };
  },
};
