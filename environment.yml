# From the root of the checkout: conda env create -f environment.yml && conda activate l2o
name: l2o
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pytorch-cpu=2.13
  - pip
  - pip:
      - -r requirements.lock
      - -e .
