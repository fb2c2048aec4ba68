// The API's reference page.
document.documentElement.classList.toggle("dark-mode", matchMedia("(prefers-color-scheme: dark)").matches);

SwaggerUIBundle({
  url: "v1/openapi.json",
  domNode: document.querySelector("main"),
  deepLinking: true,
  docExpansion: "none",
  defaultModelsExpandDepth: -1, // each route shows its own shapes
  validatorUrl: null, // by default it is a service on the internet
});
