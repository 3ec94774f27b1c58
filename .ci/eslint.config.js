import js from "@eslint/js";

export default [js.configs.recommended, { languageOptions: { globals: { WebAssembly: "readonly", document: "readonly", getComputedStyle: "readonly" } } }];
