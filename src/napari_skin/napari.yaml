name: napari-skin
display_name: napari-skin # as the name, or napari docks a widget twice: once from its menu and once from code
categories: [Annotation, Segmentation, Measurement, Visualization]
contributions:
  commands:
    - id: napari-skin.probability
      title: Skin probability
      python_name: napari_skin.widgets.probability:ProbabilityWidget
    - id: napari-skin.label
      title: Label skin
      python_name: napari_skin.widgets.label:LabelWidget
    - id: napari-skin.train
      title: Train model
      python_name: napari_skin.widgets.train:TrainWidget
    - id: napari-skin.evaluate
      title: Evaluate
      python_name: napari_skin.widgets.evaluate:EvaluateWidget
    - id: napari-skin.segments
      title: Segments and faces
      python_name: napari_skin.widgets.segments:SegmentsWidget
    - id: napari-skin.find
      title: Find faces
      python_name: napari_skin.widgets.find:FindWidget
    - id: napari-skin.tone
      title: Measure skin tone
      python_name: napari_skin.widgets.tone:ToneWidget
    - id: napari-skin.audit
      title: Audit a data set
      python_name: napari_skin.widgets.audit:AuditWidget
    - id: napari-skin.correct
      title: Correct skin colour
      python_name: napari_skin.widgets.correct:CorrectWidget
    - id: napari-skin.open
      title: Open photographs…
      python_name: napari_skin.widgets.launch:open_photographs
    - id: napari-skin.read
      title: Read HEIC, AVIF, JPEG XL and raw photographs
      python_name: napari_skin.layers.opening:get_reader
    - id: napari-skin.sample
      title: Open the sample portrait
      python_name: napari_skin.layers.opening:sample
    - id: napari-skin.write
      title: Save labels as PNG
      python_name: napari_skin.layers.writer:write_labels
  writers:
    - { command: napari-skin.write, layer_types: [labels], filename_extensions: [.png], display_name: PNG }
  widgets:
    - { command: napari-skin.probability, display_name: Skin probability, tabify: true }
    - { command: napari-skin.label, display_name: Label skin, tabify: true }
    - { command: napari-skin.train, display_name: Train model, tabify: true }
    - { command: napari-skin.evaluate, display_name: Evaluate, tabify: true }
    - { command: napari-skin.segments, display_name: Segments and faces, tabify: true }
    - { command: napari-skin.find, display_name: Find faces, tabify: true }
    - { command: napari-skin.tone, display_name: Measure skin tone, tabify: true }
    - { command: napari-skin.audit, display_name: Audit a data set, tabify: true }
    - { command: napari-skin.correct, display_name: Correct skin colour, tabify: true }
  readers:
    - command: napari-skin.read
      filename_patterns:
        [
          "*.heic", "*.heif", "*.hif", "*.avif", "*.jxl",
          "*.dng", "*.cr2", "*.cr3", "*.crw", "*.nef", "*.nrw", "*.arw", "*.sr2", "*.srf", "*.raf", "*.orf", "*.rw2",
          "*.rwl", "*.pef", "*.srw", "*.3fr", "*.fff", "*.iiq", "*.mos", "*.mrw", "*.erf", "*.kdc", "*.dcr",
        ]
  sample_data:
    - { command: napari-skin.sample, key: portrait, display_name: Portrait }
  menus:
    napari/file/io_utilities:
      - command: napari-skin.open
    napari/layers/visualize:
      - command: napari-skin.probability
      - command: napari-skin.correct
    napari/layers/annotate:
      - command: napari-skin.label
    napari/layers/classify:
      - command: napari-skin.train
      - command: napari-skin.evaluate
    napari/layers/segment:
      - command: napari-skin.segments
      - command: napari-skin.find
    napari/layers/measure:
      - command: napari-skin.tone
      - command: napari-skin.audit
