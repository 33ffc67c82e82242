/// <reference types="batch-thumbs/client" />
import trip from "virtual:thumbs";
import { pictureHtml } from "batch-thumbs/picture";
import banner from "../../fixtures/imgs/trip/morning.jpg?size=400x100,800x200,1600x400&fit=cover&thumbs";

document.querySelector("header").innerHTML = pictureHtml(banner, {
  alt: "Hills in the morning",
  loading: "eager",
});
document.querySelector("main").innerHTML = Object.entries(trip)
  .map(([name, image]) => pictureHtml(image, { alt: name, sizes: "50vw" }))
  .join("");
