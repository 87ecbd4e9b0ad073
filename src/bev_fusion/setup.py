from setuptools import find_packages, setup

NAME = "bev_fusion"

setup(
    name=NAME,
    version="0.1.0",
    packages=find_packages(),
    package_data={"": ["models/*.safetensors"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
    ],
    entry_points={"console_scripts": ["bev_fusion = bev_fusion.node:main"]},
)
