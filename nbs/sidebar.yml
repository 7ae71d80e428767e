website:
  sidebar:
    contents:
      - index.ipynb
      - section: Papers
        contents: papers/*.ipynb
      - section: How to
        contents: howto/*.ipynb
      - section: Classifier and guide
        contents: apply/*.ipynb
      - benchmarks.ipynb
      - cli.ipynb
      - reproduction.ipynb
      - section: Data
        contents: data/*.ipynb
      - section: Learning
        contents: learn/*.ipynb
      - section: Evaluation
        contents: evaluate/*.ipynb
      - section: Foundations
        contents: [devices.ipynb, errors.ipynb, progress.ipynb, storage.ipynb]
