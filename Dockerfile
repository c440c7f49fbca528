FROM mambaorg/micromamba:2

COPY --chown=$MAMBA_USER:$MAMBA_USER . /home/$MAMBA_USER/workbook
WORKDIR /home/$MAMBA_USER/workbook
RUN micromamba install --yes --name base --file environment.yml && micromamba clean --all --yes

# The base image runs as a non-root user. Jupyter prints the address with its token.
EXPOSE 8888
CMD ["jupyter", "lab", "--ip=0.0.0.0", "--no-browser", "notebooks"]
