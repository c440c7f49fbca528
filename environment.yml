# From the root of the checkout: conda env create -f environment.yml && conda activate l2o
name: l2o
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14
  - pytorch-cpu>=2.10
  - pip
  - pip:
      - -c requirements.lock
      - -e .
