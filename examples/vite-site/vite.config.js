import thumbs from "batch-thumbs/vite";

export default {
  plugins: [thumbs({ input: "../../fixtures/imgs/trip" })],
};
