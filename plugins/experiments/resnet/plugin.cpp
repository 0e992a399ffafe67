#include "resnet.hpp"

UELU_EXPERIMENT(resnet, uelu::toolkit::OnImages<uelu::resnet::ResNet>(
                            {.name = "ResNet",
                             .settings = uelu::resnet::ResNetSettings(),
                             .reuses_process = true,
                             .roles = {UELU_ROLE_NORM}}))
