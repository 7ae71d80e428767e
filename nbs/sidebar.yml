website:
  sidebar:
    collapse-level: 1
    contents:
      - index.ipynb
      - scoreboard.ipynb
      - section: Papers
        contents: [papers/stacking.ipynb, papers/saff.ipynb, papers/mcsnet.ipynb, papers/enaet.ipynb]
      - section: Our methods
        contents: [apply/classifier.ipynb, apply/recognizer.ipynb]
      - section: How to
        contents: howto/*.ipynb
      - benchmarks.ipynb
      - cli.ipynb
      - api.ipynb
      - credits.ipynb
      - contributing.ipynb
      - section: Inside
        contents:
          - reproduction.ipynb
          - section: The classifier
            contents: [apply/train.ipynb, apply/predict.ipynb, apply/evaluate.ipynb, apply/export.ipynb, apply/head.ipynb, apply/judges.ipynb, apply/review.ipynb, apply/study.ipynb]
          - section: The guide
            contents: [apply/index.ipynb, apply/indexing.ipynb, apply/guide.ipynb, apply/fieldwork.ipynb]
          - section: Data
            contents: data/*.ipynb
          - section: Learning
            contents: learn/*.ipynb
          - section: Evaluation
            contents: evaluate/*.ipynb
          - section: Foundations
            contents: [devices.ipynb, processes.ipynb, storage.ipynb, progress.ipynb, errors.ipynb]
