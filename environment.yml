# From the root of the checkout: conda env create -f environment.yml && conda activate l2o
name: l2o
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14
  - pytorch-cpu>=2.14
  - pip
  - pip:
      - -r requirements.lock
      - -e .
