"""Three published worked examples, a module each. Figures are text, to keep their digits."""
